// Changing the language back to formulas brings a new condition builder, which htmx has not seen yet.
import { findAll, on } from "../dom.js";

on("htmx:afterSwap", ".preview", () => findAll(".builder:empty").forEach((builder) => htmx.process(builder)));

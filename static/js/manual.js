// The list of pages is longer than the window, and starts at its top on each page.
import { find } from "./dom.js";

const [list, current] = [find(".chapters"), find(".chapters [aria-current]")];
if (current?.offsetTop > list.clientHeight - 60) list.scrollTop = current.offsetTop - list.clientHeight / 2;

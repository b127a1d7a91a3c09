// The mapping editor's scripts are fetched only once its page is opened.
import { find, onPage } from "../dom.js";

onPage(() => find(".mapper") && import("../mapping/connecting.js"));

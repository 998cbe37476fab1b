// Apart from main.ts, so that only a page with a ranked search carries its library.
import { search } from "../src/search.js";

Object.assign(window, { rankedSearch: search });

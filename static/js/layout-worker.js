/** Answers each plan with its layout. */

import { layOut } from "./layout.js";

addEventListener("message", ({ data, ports: [port] }) => port.postMessage(layOut(data)));

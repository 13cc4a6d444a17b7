// A plain file server on a free loopback port: no special headers, and a record of what was asked.
import fs from "node:fs/promises";
import http from "node:http";
import path from "node:path";

/** @type {Record<string, string>} WebAssembly is left out on purpose: many servers do not know it. */
const TYPES = { ".html": "text/html; charset=utf-8", ".js": "text/javascript", ".css": "text/css" };

/**
 * @typedef {object} Server
 * @property {string} origin
 * @property {string[]} requests method and address of each request, in order
 * @property {() => void} close
 */

/**
 * @param {Record<string, string>} folders by address prefix, such as `{"/tools/slowstep/": "dist"}`
 * @returns {Promise<Server>}
 */
export async function serve(folders) {
  /** @type {string[]} */
  const requests = [];
  const server = http.createServer(async (request, response) => {
    requests.push(`${request.method} ${request.url}`);
    const address = new URL(request.url ?? "", "http://server").pathname.replace(/\/$/, "/index.html");
    const prefix = Object.keys(folders).find((prefix) => address.startsWith(prefix));
    const body = prefix && (await fs.readFile(path.join(folders[prefix], address.slice(prefix.length))).catch(() => null));
    if (!body) return void response.writeHead(404).end();
    response.writeHead(200, { "content-type": TYPES[path.extname(address)] ?? "application/octet-stream" }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(null)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const close = () => server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${port}`, requests, close };
}

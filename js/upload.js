// Sending videos in pieces, which the host's limit on one request does not stop.

import { call } from "./host.js";

const PIECE = 8 << 20; // bytes
const TRIES = 3;

/** Gives the name of the new file, or of a new folder for several. `progress` gets the share that is done. */
export async function upload(files, progress, signal) {
  const total = files.reduce((sum, file) => sum + file.size, 0);
  const tickets = [];
  let sent = 0;
  try {
    for (const { name, size } of files) tickets.push(await call("uploads", { name, size }, { method: "POST" }));
    for (const [index, file] of files.entries()) {
      for (let offset = 0; offset < file.size; offset += PIECE) {
        const body = file.slice(offset, offset + PIECE);
        await send(tickets[index], offset, { method: "PUT", body, signal });
        progress((sent += body.size) / total);
      }
    }
    const body = new URLSearchParams(files.map((file, index) => [tickets[index], file.name]));
    return await call("uploads/finish", {}, { method: "POST", body });
  } catch (error) {
    await Promise.allSettled(tickets.map((ticket) => call(`uploads/${ticket}`, {}, { method: "DELETE" })));
    throw error;
  }
}

async function send(ticket, offset, request, tries = TRIES) {
  try {
    await call(`uploads/${ticket}`, { offset }, request);
  } catch (error) {
    if (error.status || request.signal.aborted || tries === 1) throw error;
    await new Promise((resolve) => setTimeout(resolve, 1000));
    await send(ticket, offset, request, tries - 1);
  }
}

export { basename as named } from "node:path";
export * as whole from "node:path";
export * from "./listed.mjs";

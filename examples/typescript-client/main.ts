// Upload a file, cross-validate on it, save the model and predict, with generated types.

import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { paths } from "./ridged.js";

// Naming the media types leaves pictures and files out of the answers' types.
type Json = "application/json" | "application/problem+json";
const client = createClient<paths, Json>({
  baseUrl: process.argv[2],
  // A server without keys ignores this.
  headers: { Authorization: `Bearer ${process.env.RIDGED_KEY ?? "none"}` },
});

const dataset = await client.POST("/v1/datasets", {
  body: readFileSync("../flats.csv", "utf8"),
  bodySerializer: (file) => file,
  headers: { "Content-Type": "text/csv" },
});
if (dataset.error) throw new Error(dataset.error.detail);

const tuned = await client.POST("/v1/cv", {
  body: {
    data: { dataset: dataset.data.id, target: "rent" },
    validation: { k: 4 },
    save: { name: "flats", promote: true },
  },
});
if (tuned.error) throw new Error(tuned.error.detail);
console.log("lambda", tuned.data.model.lambda);

const predicted = await client.POST("/v1/models/{ref}/predict", {
  params: { path: { ref: "flats" } },
  body: { data: { rows: [{ area: 60, rooms: 2, district: "north" }] } },
});
if (predicted.error) throw new Error(predicted.error.detail);
if (predicted.data.family === "gaussian") {
  const rent: number = predicted.data.predictions[0];
  console.log("rent", rent);
}

"""Generated data as an uploaded dataset."""

import numpy as np
import pyarrow as pa


def stored(client, data, **more):
    """Upload what `datasets.make` gave, and further columns. Gives a request's `data`."""
    features = {f"x{j}": column for j, column in enumerate(data["X"].T)}
    roles = {name: np.asarray(values) for name, values in data.items() if name != "X"}
    table, sink = pa.table(features | roles | more), pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    answer = client.post("/v1/datasets", content=sink.getvalue().to_pybytes())
    named = {name: name for name in roles.keys() - {"y"}}
    return {"dataset": answer.raise_for_status().json()["id"], "target": "y", **named}

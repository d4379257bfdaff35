"""Upload a file, cross-validate on it, save the model and predict, with a generated client."""

import os
import sys
from pathlib import Path

from ridged_client import AuthenticatedClient, models
from ridged_client.api.computing import cv
from ridged_client.api.datasets import upload_dataset
from ridged_client.api.models import predict
from ridged_client.types import File

key = os.environ.get("RIDGED_KEY", "none")  # a server without keys ignores it

with AuthenticatedClient(sys.argv[1], key, raise_on_unexpected_status=True) as client:
    with Path("../flats.csv").open("rb") as file:
        dataset = upload_dataset.sync(client=client, body=File(file))
    if not isinstance(dataset, models.DatasetSummary):
        sys.exit(f"The upload failed: {dataset}")

    request = models.CvRequest(
        data=models.DatasetData(dataset=dataset.id, target="rent"),
        validation=models.KFold(k=4),
        save=models.Saving(name="flats", promote=True),
    )
    tuned = cv.sync(client=client, body=request)
    if not isinstance(tuned, models.GaussianCv):
        sys.exit(f"The fit failed: {tuned}")
    print("lambda", tuned.model.lambda_)

    flat = models.RowsDataRowsItem.from_dict({"area": 60, "rooms": 2, "district": "north"})
    rows = models.PredictRequest(data=models.RowsData(rows=[flat]))
    predicted = predict.sync("flats", client=client, body=rows)
    if not isinstance(predicted, models.GaussianPredictions):
        sys.exit(f"The prediction failed: {predicted}")
    print("rent", predicted.predictions[0])

"""What the nursery imports, with the collector kept off objects that live for ever."""

import gc
from importlib import import_module

gc.disable()
import_module("ridged.jobs.worker")
import_module("ridged.cli")  # each worker imports the server's main module
gc.freeze()
gc.enable()

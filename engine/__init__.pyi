from .demo import example as example
from .pipeline.correct import correct as correct
from .pipeline.export import export as export
from .pipeline.info import info as info
from .pipeline.ingest import ingest as ingest
from .pipeline.verify import verify as verify
from .schema.errors import TrueplumeError as TrueplumeError
from .workspace import Workspace as Workspace

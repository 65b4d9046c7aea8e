from . import plots as plots
from .output import RocStyle as RocStyle
from .output import to_json as to_json
from .output import to_text as to_text
from .output import write as write

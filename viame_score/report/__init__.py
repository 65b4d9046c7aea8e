"""Present results: as text, as JSON and as each mode's files. Only this folder prints or draws."""

# These load on first use, so that tables do not wait for matplotlib.
lazy from viame_score.report import plots
lazy from viame_score.report.output import RocStyle, to_json, to_text, write

__all__ = ["RocStyle", "plots", "to_json", "to_text", "write"]

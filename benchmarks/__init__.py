"""A package, so that the tests import it and not a namesake that a dependency installs."""

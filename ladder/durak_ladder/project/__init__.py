"""The project's own files, as every install has them: the kits, the manual and the source."""

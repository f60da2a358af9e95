"""The staff's pages. They call the same functions as the organiser's commands do."""

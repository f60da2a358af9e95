"""The routes of the ladder's website. Their templates and static files are in `pages`.

A route that is the same for everybody answers through `Site.public_page`, which caches it. One that
shows a visitor's own data, or has a form, answers through `forms.private_page`. To refuse a
request, a route raises an `ArenaError`, which `problems` turns into a page.
"""

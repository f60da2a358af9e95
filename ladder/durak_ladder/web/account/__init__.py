"""An author's own pages, under /me."""

from fastapi import APIRouter

from durak_ladder.web.account import logs, my_bots, signing, uploads

router = APIRouter(include_in_schema=False)
for pages in (my_bots, signing, uploads, logs):
    router.include_router(pages.router)

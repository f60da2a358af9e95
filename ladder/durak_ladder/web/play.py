"""The pages at which a visitor plays against bots."""

from fastapi import APIRouter

router = APIRouter(include_in_schema=False)

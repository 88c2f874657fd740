"""The review page: one custom Gradio component, whose script calls the review routes.

Gradio's own events and file components are not used, because they keep uploads, downloads and run histories on disk.
"""

from importlib.resources import files
from typing import Any

import gradio as gr
from fastapi import FastAPI

# What Gradio needs to draw a page. Its upload, file and proxy routes are left unreachable.
_GRADIO_PATHS = ("/", "/config", "/theme.css", "/favicon.ico", "/assets/{path:path}", "/static/{path:path}")
_FONT = gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700))  # It comes with Gradio.
_SCRIPTS = ("note.js", "codes.js", "review.js")


def add_page(app: FastAPI, **app_arguments: Any) -> None:
    """Serve the page at `/`. `app_arguments` go to the FastAPI applications that Gradio runs in."""
    with gr.Blocks(title="ICD-10 review", analytics_enabled=False, fill_width=True) as blocks:
        script = "\n".join(map(_static, _SCRIPTS))
        gr.HTML(html_template=_static("review.html"), js_on_load=script, apply_default_css=False)
    # Mounted on an application that is never started, Gradio doesn't run its queue, which wakes every millisecond.
    gradio = gr.mount_gradio_app(
        FastAPI(openapi_url=None, **app_arguments),
        blocks,
        path="/",
        app_kwargs=dict(app_arguments),
        theme=gr.themes.Base(neutral_hue="slate", font=[_FONT, "sans-serif"]),
        css=_static("review.css"),
        footer_links=[],
        run_history=False,
        ssr_mode=False,
        mcp_server=False,
        enable_monitoring=False,
        pwa=False,
    )
    for path in _GRADIO_PATHS:
        app.router.add_route(path, gradio, methods=["GET"], include_in_schema=False)


def _static(name: str) -> str:
    return files("hf_icd.app").joinpath("static", name).read_text(encoding="utf-8")

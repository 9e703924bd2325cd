"""The page's addresses, and who may ask for them."""

import struct
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any
from urllib.parse import urlencode

import cv2
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from shotbook import ShotbookError
from shotbook.pipeline.places import cause_of
from shotbook.viewer.amending import amend
from shotbook.viewer.cards import card_of
from shotbook.viewer.charts import charts_of
from shotbook.viewer.drops import MAX_BYTES, Drops
from shotbook.viewer.listing import PAGE_ROWS, Listing
from shotbook.viewer.mirror import Mirror
from shotbook.viewer.pages import render
from shotbook.viewer.subjects import SUBJECTS

MAX_CLIP_S = 30
MOST_LISTED = 500
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def make_app(mirror: Mirror, drops: Drops) -> Flask:
    app = Flask("shotbook.viewer")
    app.config |= {"TRUSTED_HOSTS": ["127.0.0.1", "localhost"], "MAX_CONTENT_LENGTH": MAX_BYTES}
    _guard(app)

    def page(name: str, **values: Any) -> str:
        def link(**changed: Any) -> str:
            return "?" + urlencode({key: value for key, value in (request.args.to_dict() | changed).items() if value})

        return render(name, folder=mirror.store.root.name, all_sports=SUBJECTS, link=link, asked=request.args, **values)

    @app.get("/")
    def explore() -> str:
        mirror.refresh()
        listing, rows, total, problem = Listing(mirror, request.args), [], 0, None
        try:
            rows, total = listing.rows(), listing.count()
        except ShotbookError as error:
            problem = error
        return page("explore", listing=listing, rows=rows, total=total, problem=problem, page_rows=PAGE_ROWS)

    @app.get("/charts")
    def charts() -> str:
        listing = Listing(mirror, request.args)
        return page("charts", subject=listing.subject, **charts_of(listing))

    @app.get("/card")
    def card() -> str:
        asked = request.args
        return page("card", **card_of(mirror, asked["video"], float(asked["time"]), asked.get("track", type=int)))

    @app.get("/frames")
    def frames() -> Response:
        """Each is its time as a double, its length as four bytes, and a JPEG. So any codec plays, frame by frame."""
        asked, start_s = request.args, max(0, float(request.args["start"]))
        end_s, drawn = min(float(asked["end"]), start_s + MAX_CLIP_S), asked.get("drawn") != "false"
        pictures = mirror.footage(asked["video"]).pictures(start_s, end_s, drawn, asked.get("track", type=int))

        def records() -> Iterator[bytes]:
            for time_s, rgb in pictures:
                jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
                yield struct.pack("<dI", time_s, len(jpeg)) + jpeg.tobytes()

        stream = records()  # Its first is made here, while a failure can still be answered.
        return Response(chain(list(islice(stream, 1)), stream), mimetype="application/octet-stream")

    @app.get("/archive")
    def archive() -> str:
        mirror.refresh()
        counts = mirror.rows(
            "select status, count(*) as n, sum(duration_s) as seconds from videos group by 1 order by 1"
        )
        videos = mirror.rows(
            f"""from videos
            left join (select video, count(*) as n from (select video from listed_shots union all
                select video from listed_dives union all select video from listed_runs) group by 1) using (video)
            where contains(lower(video), lower(?)) order by status = 'done', source limit {MOST_LISTED}""",
            request.args.get("name", ""),
        )
        return page("archive", counts=counts, videos=videos, most=MOST_LISTED)

    @app.get("/corrections")
    def corrections() -> str:
        mirror.refresh()
        return page("corrections", entries=mirror.rows("from corrections order by problem is null, id desc"))

    @app.post("/corrections")
    def correct() -> dict[str, str]:
        return {"id": amend(mirror, request.get_json())}

    @app.post("/drops")
    def drop() -> dict[str, str]:
        return {"id": drops.take(request.args["name"], request.args["sport"], request.stream)}

    @app.get("/drops/<name>")
    def dropped(name: str) -> dict[str, Any]:
        if not (known := drops.known.get(name) or abort(404)).over:
            return {"state": known.state}
        mirror.refresh()
        found = mirror.rows("select video, status, message from videos where source = ?", known.path.as_uri()) or [
            {"status": "failed", "message": known.state}
        ]
        if found[0]["status"] == "failed":
            raise ShotbookError(f"{known.path.name}: {found[0]['message']}")
        return {"address": "/?" + urlencode({"sport": known.sport, "match": found[0]["video"] + "#", "play": 1})}

    return app


def _guard(app: Flask) -> None:
    @app.before_request
    def refuse_other_origins() -> None:
        """Flask has refused other hosts, and so a name that was made to point here."""
        foreign = request.origin not in (None, request.host_url.rstrip("/"))
        if foreign or request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            abort(403, "This page answers only itself. Type or paste its address.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    def told(text: object, status: int) -> Response:
        return Response(str(text), status, mimetype="text/plain")

    app.register_error_handler(HTTPException, lambda error: told(error.description, error.code))
    app.register_error_handler(ShotbookError, lambda error: told(error, 400))
    app.register_error_handler(OSError, lambda error: told(f"{error.filename}: {cause_of(error)}", 500))
    for malformed in (ValueError, TypeError, KeyError):
        app.register_error_handler(malformed, lambda error: told(f"the request is malformed: {error!r}", 400))

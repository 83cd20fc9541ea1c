"""A region's register of trees as a file."""

import tempfile
from pathlib import Path

from flask import Response

from leafwise.registers.records import UnclearError
from leafwise.registers.writing import MEDIA_TYPES
from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas.forms import RegisterForm
from leafwise_api.schemas.tree_files import RegisterReport, TreeExportQuery
from leafwise_api.service import caller, state
from leafwise_db.library import regions
from leafwise_db.operations import tree_files as operations

blueprint = Routes("tree_files", __doc__)


@blueprint.on("POST /trees/imports", "admin", RegisterReport, refusals=[404])
def import_register(form: RegisterForm) -> RegisterReport:
    """Import a register, or update one by the trees' numbers

    Where a unit, an axis order or a coordinate system is unclear, a dry run replies with
    `questions`. An import is then refused as `unclear_register`, and changes nothing.
    """
    with tempfile.TemporaryDirectory(prefix="leafwise-") as folder:
        files = {}
        for number, file in enumerate(form.files):
            files[file.filename or ""] = path = Path(folder, str(number))
            file.save(path)
        try:
            outcome = operations.import_register(
                state(),
                caller(),
                files,
                form.region,
                form.answers,
                dry_run=form.dry_run,
                overwrite=form.overwrite,
            )
        except UnclearError as unclear:
            if not form.dry_run:
                raise
            return RegisterReport.asking(unclear)
    return RegisterReport.of(outcome, dry_run=form.dry_run)


@blueprint.on("GET /trees/export", "admin", media_types=list(MEDIA_TYPES.values()), refusals=[404])
def export(query: TreeExportQuery) -> Response:
    """Export trees, with the photo check and the columns kept from their files

    A sensitive tree has no place and no kept column, unless `exact` asks for them.
    """
    with state().read() as tx:
        wanted = query.wanted(regions.visible(tx, caller(), query.region))
    found = operations.export(
        state(), caller(), wanted, query.format, query.region, query.lang, exact=query.exact
    )
    response = Response(found.encode(query.format), mimetype=MEDIA_TYPES[query.format])
    response.headers.set("Content-Disposition", "attachment", filename=f"trees.{query.format}")
    return response

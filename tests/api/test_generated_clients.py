"""Clients that openapi-generator makes of the document compile, and do the main job."""

import importlib.util
import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from werkzeug.serving import make_server

from tests.support import needs, world
from tests.support.browser import NODE_MODULES
from tests.support.leaves import photo

WALKS = Path(__file__).with_name("clients")
# Of Debian's libhttpmime-java. The generator's own jar has the client's other libraries.
HTTPMIME = Path("/usr/share/java/httpmime.jar")
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
SOURCES_ONLY = dict.fromkeys(("apiTests", "modelTests", "apiDocs", "modelDocs"), "false")
GENERATORS = {
    "java": {"library": "native", "openApiNullable": False},
    "typescript-fetch": {},
}
# The one annotation that the Java client needs and no runtime has.
GENERATED = """package javax.annotation;
public @interface Generated { String[] value(); String date() default ""; String comments(); }"""
WALKED = f"south|2|leaf|{world.SPECIES}"


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout.strip()


@pytest.fixture(scope="module")
def jar():
    needs.program("java")
    package = importlib.util.find_spec("openapi_generator_cli")
    if package is None:
        needs.missing("openapi-generator-cli is not installed")
    return Path(package.origin).with_name("openapi-generator.jar")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with world.outline_service(tmp_path_factory.mktemp("service")) as local:
        world.answer_photos_at_once(local)
        server = make_server("127.0.0.1", 0, local.app)
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield local, f"http://127.0.0.1:{server.port}", local.admin.new_key("app").key
        server.shutdown()
        thread.join()


@pytest.fixture(scope="module")
def generated(jar, service, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    (folder / "openapi.json").write_bytes(service[0].admin.get("/openapi.json").content)
    for name, options in GENERATORS.items():
        order = {"generatorName": name, "inputSpec": "openapi.json", "outputDir": name}
        order |= {"additionalProperties": options, "globalProperties": SOURCES_ONLY}
        (folder / f"{name}.json").write_text(json.dumps(order))
    orders = [f"{name}.json" for name in GENERATORS]
    run("java", *QUICK_START, "-jar", jar, "batch", "--fail-fast", *orders, cwd=folder)
    return folder


def test_the_java_client_identifies_refines_and_confirms(jar, generated, service):
    javac = needs.program("javac")
    if not HTTPMIME.exists():
        needs.missing("libhttpmime-java is not installed")
    folder, libraries = generated / "java", os.pathsep.join(map(str, ["classes", jar, HTTPMIME]))
    (folder / "leaf.jpg").write_bytes(photo(seed=50))
    (folder / "Generated.java").write_text(GENERATED)
    sources = [*folder.glob("src/main/**/*.java"), "Generated.java", WALKS / "Walk.java"]

    options = [*(f"-J{each}" for each in QUICK_START), "-proc:none", "-encoding", "UTF-8"]
    run(javac, *options, "-cp", libraries, "-d", "classes", *sources, cwd=folder)

    walk = ["Walk", *service[1:], "leaf.jpg"]
    assert run("java", *QUICK_START, "-cp", libraries, *walk, cwd=folder).endswith(WALKED)


def test_the_typescript_client_identifies_refines_and_confirms(generated, service):
    node, compiler = needs.program("node"), NODE_MODULES / "typescript/bin/tsc"
    if not compiler.exists():
        needs.missing("typescript is not in node_modules; run `npm ci`")
    folder = generated / "typescript-fetch"
    (folder / "leaf.jpg").write_bytes(photo(seed=51))
    shutil.copy(WALKS / "walk.ts", folder)

    options = ["--strict", "--skipLibCheck", "--target", "es2022", "--module", "commonjs"]
    run(node, compiler, *options, "--outDir", "built", "walk.ts", cwd=folder)

    script = """const photo = new Blob([require("fs").readFileSync("leaf.jpg")]);
    require("./built/walk").walk(...process.argv.slice(1), photo).then(console.log)"""
    assert run(node, "-e", script, *service[1:], cwd=folder) == WALKED

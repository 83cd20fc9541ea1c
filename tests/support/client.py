"""What an app does with the API, over real HTTP or against an app in this process."""

import requests

from tests.support import leaves
from tests.support.servers import eventually


class Client:
    """`work` runs queued jobs, where no worker does."""

    def __init__(self, origin, key=None, client_id=None, adapter=None, work=lambda: None):
        self.origin, self.key, self.adapter, self.work = origin, key, adapter, work
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        if client_id:
            self.headers["Leafwise-Client"] = client_id

    def with_key(self, key, client_id=None):
        return Client(self.origin, key, client_id, self.adapter, self.work)

    def new_key(self, role, client_id=None, regions=None):
        created = self.post("keys", json={"role": role, "regions": regions}, expect=201).json()
        return self.with_key(created["key"], client_id)

    def request(self, method, path, expect=None, headers=None, **options):
        if not path.startswith("http"):
            path = self.origin + (path if path.startswith("/") else f"/api/v1/{path}")
        with requests.Session() as session:
            session.trust_env = False
            if self.adapter:
                session.mount(self.origin, self.adapter)
            reply = session.request(
                method, path, headers=self.headers | (headers or {}), timeout=90, **options
            )
        assert expect in (None, reply.status_code), f"{reply.status_code} {reply.text[:500]}"
        return reply

    def get(self, path, expect=200, **params):
        return self.request("GET", path, expect, params=params)

    def post(self, path, **options):
        return self.request("POST", path, **options)

    def delete(self, path, expect=204, **params):
        return self.request("DELETE", path, expect, params=params)

    def items(self, path, **params):
        return self.get(path, limit=1000, **params).json()["items"]

    def send(self, path, *photos, headers=None, expect=202, **fields):
        parts = [("photo", ("photo.jpg", photo)) for photo in photos]
        return self.post(path, files=parts, data=fields, headers=headers, expect=expect)

    def follow(self, reply, seconds=240):
        """Poll what a 202 points to until it has settled."""
        assert reply.status_code == 202, reply.text

        def settled():
            self.work()
            polled = self.get(reply.headers["Location"], wait=2)
            return "Retry-After" not in polled.headers and polled.json()

        return eventually(settled, seconds, what=f"the end of {reply.headers['Location']}")

    def identify(self, *photos, **fields):
        return self.follow(self.send("identifications", *photos, **fields))

    def top(self, photo, **fields):
        return names(self.identify(photo, **fields))[0]

    def contribute(self, photo, species, **fields):
        return self.follow(self.send("contributions", photo, species=species, **fields))

    def upload_set(self, contents, name="drawn", expect=202, **fields):
        archive = contents if isinstance(contents, bytes) else leaves.zipped(contents)
        parts = {"archive": ("set.zip", archive)}
        return self.post("leaf-sets", files=parts, data={"name": name, **fields}, expect=expect)

    def import_set(self, contents, name="drawn", **fields):
        job = self.follow(self.upload_set(contents, name, **fields))
        assert job["status"] == "done", job["error"]
        return job["report"]

    def create_region(self, slug, **fields):
        return self.post("regions", json={"slug": slug, "name": slug, **fields}, expect=201).json()


def names(result):
    return [each["species"]["scientific_name"] for each in result["results"]]

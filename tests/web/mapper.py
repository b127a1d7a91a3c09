"""The mapping editor, as the web tests use it."""

import html
import re

from pipelines.editing import drafts

PEOPLE = "id,first,last,born,land\n1,Ada,Novak,01/02/1990,DE\n2,Bo,<b>Eze</b>,03/04/1985,FR\n"
STEP = "tables/0/1/"


def mapping(source, target, **more):
    return {"sources": source.split(), "targets": target.split(), **more}


class Mapper:
    """A table whose first step is a cookbook, as the page's script edits it."""

    def __init__(self, client, pipeline):
        self.client, self.pipeline = client, pipeline
        self.url = f"{pipeline.get_absolute_url()}{STEP}cookbook/"
        self.selected = ""

    def send(self, url, *body):
        self.pipeline.refresh_from_db()
        response = self.client.post(url, *body, headers={"X-Version": str(self.pipeline.version)})
        if response.status_code == 200:
            self.selected = re.search('data-selected="(.*?)"', response.text)[1]
        return response

    def attempt(self, action, **fields):
        fields = {name.replace("__", "."): value for name, value in fields.items()}
        return self.send(self.url, {"action": action, "selected": self.selected} | fields)

    def do(self, action, **fields):
        response = self.attempt(action, **fields)
        assert response.status_code == 200, response.text
        return response.text

    def refused(self, action, **fields):
        before, response = self.step, self.attempt(action, **fields)
        assert (response.status_code, self.step) == (422, before)
        return response.text

    def sample_file(self, name, content):
        return self.send(f"{self.url}?action=from-file&name={name}", content, "application/octet-stream")

    @property
    def steps(self):
        return drafts.document_of(self.pipeline)["tables"][0]["steps"]

    @property
    def step(self):
        return self.steps[0]

    @property
    def mappings(self):
        return [each for recipe in self.step.get("recipes", []) for each in recipe["mappings"]]

    def marks(self):
        return dict(re.findall(r'data-name="(.*?)" data-mark="(\w*)"', self.do("select")))


def opener(client, make):
    def opened(columns=(), *mappings, mode="all_to_all", later=(), step=None, **table):
        cookbook = {"columns": [{"name": each} if isinstance(each, str) else each for each in columns]}
        cookbook |= {"recipes": [{"mode": mode, "mappings": list(mappings)}]} if mappings else {}
        steps = [{"type": "cookbook"} | (step or (cookbook if columns else {})), *later]
        people = {"name": "people", "source": {"type": "csv", "path": "in.csv"}, "steps": steps} | table
        lands = {"name": "lands", "source": {"type": "rows", "rows": [{"code": "DE", "title": "Germany"}]}}
        return Mapper(client, make(people, lands, files={"in.csv": PEOPLE}))

    return opened


def samples(page):
    return [html.unescape(each) for each in re.findall("<code>(.*?)</code>", page)]

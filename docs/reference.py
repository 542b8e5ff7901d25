"""A Sphinx extension that writes the reference from the exported names, and checks it."""

import inspect
import re
import sys
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import gymnasium
from docutils import nodes
from gymnasium.envs.registration import load_env_creator
from sphinx import addnodes
from sphinx.util.logging import getLogger

import agents
import gym_randomwalk
from gym_randomwalk import experiments

# A name goes on the first page with a package that defines it.
PAGES = {
    "prediction": ("Prediction agents", "agents.prediction"),
    "control": ("Control agents", "agents.control"),
    "bandits": ("Bandit agents", "agents.bandits"),
    "writing": ("Agent and its building blocks", "agents.core", "agents.blocks", "agents.engine"),
    "exact": ("Exact answers and planning", "agents.exact"),
    "running": ("Training, plotting and diagnosis", "agents"),
    "probes": ("Probes", "gym_randomwalk.probes"),
    "studies": ("Studies", "gym_randomwalk.experiments"),
    "environments": ("Environments", "gym_randomwalk"),
}
# `Agent` has these properties, but each works only for an agent that declares its table.
TABLES = {"values": "V", "q": "Q", "counts": "N"}
EQUATIONS = re.compile(r"(.* [=←] .*(?<!\.)(\n|$))+")
SCRIPT = re.compile(r"(?:(?:(?<=\b[A-ZΣ])|(?<=max))(_)|(\^))(?:\{(.+?)\}|\((.+?)\)|(\w+))")

warn = getLogger(__name__).warning


def exports(module, path):
    """Yield a module and all that it makes public, each with its full name."""
    yield path, module
    defined = [k for k, v in vars(module).items() if inspect.getmodule(v) is module and k[0] != "_"]
    for name in getattr(module, "__all__", defined):
        thing = getattr(module, name)
        if inspect.ismodule(thing):
            yield from exports(thing, f"{path}.{name}")
        elif ":meta private:" not in (thing.__doc__ or ""):
            yield f"{path}.{name}", thing


def public():
    """Return the exports, and the environments that are reached only by an id, by full name."""
    packages = agents, gym_randomwalk, experiments
    found = {k: v for package in packages for k, v in exports(package, package.__name__)}
    for env_id in gym_randomwalk.ENV_IDS:
        for cls in load_env_creator(gymnasium.spec(env_id).entry_point).__mro__:
            if "## Arguments" in (cls.__doc__ or "") and cls not in found.values():
                found[f"{cls.__module__}.{cls.__name__}"] = cls
    return found


def members(cls):
    """Return the public methods and properties that a class has from this project."""
    found = {}
    for base in cls.__mro__[::-1]:
        if base.__module__.partition(".")[0] in ("agents", "gym_randomwalk"):
            found |= vars(base)
    unusable = [k for k, v in TABLES.items() if cls is not agents.Agent and v not in found]
    return {
        name: member
        for name, member in sorted(found.items())
        if name[0] != "_"
        and not (issubclass(cls, agents.Agent) and name in unusable)
        and (inspect.isfunction(member) or type(member) in (classmethod, property, cached_property))
    }


def class_entry(cls, names):
    """Return a class's entry, which links to the members that a base's entry describes."""
    own, links = members(cls), []
    for base in filter(names.__contains__, cls.__mro__[:0:-1]):
        shared = [key for key, member in members(base).items() if own.get(key) is member]
        own = {key: member for key, member in own.items() if key not in shared}
        if shared:
            each = ", ".join(f"`~{names[base]}.{key}`" for key in shared)
            links.append(f"\n   From `~{names[base]}` it has {each}.")
    entries = [
        f"\n   .. auto{'method' if callable(getattr(cls, key)) else 'property'}:: {key}"
        for key in own
    ]
    return "\n".join([f".. autoclass:: {names[cls]}", *links, *entries])


def place(thing):
    """Return the module and the line that define something."""
    return inspect.getmodule(thing).__name__, inspect.getsourcelines(thing)[1]


def write_pages(app):
    """Write each page: a table of its names, and then their entries in the source's order."""
    things = {k: v for k, v in public().items() if callable(v) or inspect.ismodule(v)}
    names = {thing: name for name, thing in things.items()}
    tables, entries = defaultdict(list), defaultdict(list)
    for thing in sorted(names, key=place):
        name, home = names[thing], place(thing)[0]
        page = next(k for k, (_, *homes) in PAGES.items() if home.startswith(tuple(homes)))
        if inspect.ismodule(thing):
            sys.modules[name] = thing  # Autodoc imports it by the name that it is exported under.
            entries[page].append(f".. automodule:: {name}")
            continue
        tables[page].append(f"   ~{name}")
        is_class = inspect.isclass(thing)
        entries[page].append(class_entry(thing, names) if is_class else f".. autofunction:: {name}")
    folder = Path(app.confdir, "reference")
    folder.mkdir(exist_ok=True)
    for page, (title, *_) in PAGES.items():
        table = "\n".join([".. autosummary::", "   :signatures: none", "", *tables[page]])
        parts = [f"{title}\n{'=' * len(title)}", table, *entries[page]]
        (folder / f"{page}.rst").write_text("\n\n".join(parts), encoding="utf-8")


def add_contents(app, name, source):
    """End the reference's first page with a list of the others."""
    if name == "docs/reference":
        pages = [f"reference/{page}" for page in PAGES]
        source[0] += "\n".join(["\n```{toctree}", ":maxdepth: 1", "", *pages, "```"])


def check_docstring(app, kind, name, thing, options, lines):
    """Warn of a missing docstring, or of an argument that its `Args` leave out."""
    text = "\n".join(lines)
    # Python gives a dataclass or a named tuple its signature as a docstring.
    if not text.strip() or text.startswith(name.rpartition(".")[2] + "("):
        warn(f"{name} has no docstring")
    elif "Args:" in lines:
        described = ["self", *re.findall(r"^ +\**(\w+):", text, re.MULTILINE)]
        for key, argument in inspect.signature(thing).parameters.items():
            if key not in described and argument.kind != argument.VAR_KEYWORD:
                warn(f"{name} does not describe its argument {key}")


def check_names(app, env):
    """Warn of a public name with no entry. A constant's is in its module's `Attributes`."""
    for name in public().keys() - env.domains["py"].objects.keys():
        warn(f"{name} is not in the reference")


def convert_docstring(app, kind, name, thing, options, lines):
    """Convert the headings and lists that environments' docstrings have, as Gymnasium's do."""
    text = re.sub(r"^## (.*)", r".. rubric:: \1\n", "\n".join(lines), flags=re.MULTILINE)
    lines[:] = re.sub(r":\n- ", ":\n\n- ", text).split("\n")
    if kind == "property":  # Napoleon would read what is before a first line's colon as a type.
        lines[:0] = ["..", ""]


def set_equations(app, tree):
    """Set off paragraphs of equations, and lower or raise what follows a `_` or a `^`."""
    if not app.env.docname.startswith("docs/reference/"):
        return
    for paragraph in tree.findall(nodes.paragraph):
        is_body = isinstance(paragraph.parent, addnodes.desc_content)
        if is_body and EQUATIONS.fullmatch(paragraph.astext()):
            paragraph["classes"].append("equations")
        for text in [child for child in paragraph.children if isinstance(child, nodes.Text)]:
            parts, done = [], 0
            for match in SCRIPT.finditer(text):
                script = nodes.subscript if match[1] else nodes.superscript
                parts += [
                    nodes.Text(text[done : match.start()]),
                    script("", match[match.lastindex]),
                ]
                done = match.end()
            paragraph.replace(text, [*parts, nodes.Text(text[done:])])


def link_names(app, tree):
    """Link the manual's mentions of a name to its entry, unless it could be an ordinary word."""
    names = public()
    for literal in list(tree.findall(nodes.literal)):
        name = literal.astext().partition("(")[0]
        found = [full for full in names if f".{full}".endswith(f".{name}")]
        is_plain = isinstance(literal.parent, nodes.paragraph)
        if is_plain and len(found) == 1 and re.search("[A-Z._]", name):
            link = addnodes.pending_xref(refdomain="py", reftype="obj", reftarget=found[0])
            literal.replace_self(link)
            link += literal


def setup(app):
    """Connect the steps. Those on docstrings come before Napoleon's, whose priority is 500."""
    app.connect("builder-inited", write_pages, priority=400)
    app.connect("source-read", add_contents)
    app.connect("autodoc-process-docstring", check_docstring, priority=300)
    app.connect("autodoc-process-docstring", convert_docstring, priority=400)
    app.connect("doctree-read", set_equations)
    app.connect("doctree-read", link_names)
    app.connect("env-check-consistency", check_names)

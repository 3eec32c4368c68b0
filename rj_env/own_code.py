"""The user's own code behind "module:callable", as this process runs it: its files, and one digest of it."""

import ast
import collections
import contextlib
import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import psutil

from rj_env.errors import InputError
from rj_env.files import read_bytes
from rj_env.plugins import is_importable, resolve

_MAX_FILE_BYTES = 10**7
_LIBRARIES = ("rj_env", "rj_training", "torch")  # a run notes their versions, and torch takes minutes to parse
_imported: dict[Path, tuple[object, bytes]] = {}  # each file's content, with the import that read it


class Code(NamedTuple):
    digest: str
    """Comments, layout and line ends do not count."""
    files: dict[str, bytes]
    """The module, and those from its folder that it imports, directly or not, by their paths from that folder."""
    named_file: str | None
    """The one of these that the reference names."""


def code_of(reference: str) -> Code:
    """Import it, if need be. What a script or a notebook defines has no files, and the digest of its bytecode."""
    target, name = resolve(reference), reference.partition(":")[0]
    if (file := _file_of(name)) is None or _is_defined_elsewhere(target, name, file):
        return Code(digest([repr(_described(target, name, {})).encode()]), {}, None)
    return _code_in(name, file)


def _file_of(module: str) -> Path | None:
    """A script does not count, since it holds more than the code that it passes on: perhaps secrets."""
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    return file if module != "__main__" and file.is_file() else None


def _code_in(name: str, file: Path) -> Code:
    root = file.parents[name.count(".") + (file.stem == "__init__")]
    files = _files(name, root)
    named = file.relative_to(root).as_posix()
    return Code(digest(map(_statements, files.values())), files, named if named in files else None)


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:12]


def _files(name: str, root: Path) -> dict[str, bytes]:
    """Of an installed package, only its own modules count."""
    is_installed = any(root.glob("*.dist-info"))
    found: dict[str, bytes] = {}
    waiting = [name.split(".")]
    while waiting:
        parts = waiting.pop()
        if not parts or parts[0] in _LIBRARIES or (is_installed and parts[0] != name.partition(".")[0]):
            continue
        waiting.append(parts[:-1])
        for path in ("/".join(parts) + ".py", "/".join(parts) + "/__init__.py"):
            if path not in found and (root / path).is_file():
                found[path] = _as_imported(root / path, sys.modules.get(".".join(parts)))
                waiting += _imports(found[path], path.split("/")[:-1])
    return dict(sorted(found.items()))


def _imports(source: bytes, package: list[str]) -> Iterator[list[str]]:
    """Every name that might be a module which `source` imports, inside a function too."""
    with contextlib.suppress(SyntaxError):  # a run that does import this file will say so
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) + 1 - node.level] if node.level else []
                module = node.module.split(".") if node.module else []
                yield from ([*base, *module, alias.name] for alias in node.names)


def _statements(source: bytes) -> bytes:
    try:
        return ast.unparse(ast.parse(source)).encode()
    except SyntaxError:
        return source


def _as_imported(path: Path, module: ModuleType | None) -> bytes:
    """A file's content as Python read it. After an edit without a reload, the disk holds something else."""
    source = read_bytes(path, "module", _MAX_FILE_BYTES)
    if module is None or Path(getattr(module, "__file__", None) or "") != path:
        return source
    this_import = module.__spec__  # a reload makes a new one
    if path not in _imported or _imported[path][0] is not this_import:
        may_be_edited = path.stat().st_mtime > psutil.Process().create_time() - 1
        if may_be_edited and not _defines(source, module):
            raise InputError(
                f"{path.name} has changed since it was imported, so it is not the code that would run. "
                f"Reload it with importlib.reload({module.__name__}), or start Python again."
            )
        _imported[path] = this_import, source
    return _imported[path][1]


def _defines(source: bytes, module: ModuleType) -> bool:
    """Whether the functions, default arguments and constants of `source` are those that the module holds."""
    try:
        tree = ast.parse(source)
        compiled = collections.defaultdict(list)
        for code in _with_inner(compile(tree, "", "exec", dont_inherit=True)):
            compiled[code.co_qualname].append(_bytecode(code))
    except SyntaxError:
        return False
    for code in (function.__code__ for function in _functions(vars(module).values(), module.__name__)):
        is_from_file = code.co_filename == module.__file__ and code.co_qualname in compiled
        if is_from_file and _bytecode(code) not in compiled[code.co_qualname]:
            return False
    variables = {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    held = {name: value for name, value in vars(module).items() if name not in variables}
    return not any(_is_other(written, value) for written, value in _constants(tree.body, held))


def _constants(body: list[ast.stmt], held: Mapping[str, Any]) -> Iterator[tuple[ast.expr, Any]]:
    """What a module or a class sets just once, and its functions' defaults: each as it is written and as it is held."""
    bound = collections.Counter(name for statement in body for name in _bound_by(statement))
    for node in body:
        names = list(_bound_by(node))
        if len(names) != 1 or bound[names[0]] != 1 or names[0] not in held:
            continue
        value = held[names[0]]
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            yield node.value, value
        elif isinstance(node, ast.ClassDef) and isinstance(value, type):
            settings = {name: field.default for name, field in getattr(value, "model_fields", {}).items()}
            yield from _constants(node.body, {**vars(value), **settings})
        elif isinstance(node, ast.FunctionDef) and isinstance(value, FunctionType) and not node.decorator_list:
            yield from zip(node.args.defaults, value.__defaults__ or (), strict=False)
            yield from zip(filter(None, node.args.kw_defaults), (value.__kwdefaults__ or {}).values(), strict=False)


def _bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from _bound_by(child)


def _is_other(written: ast.expr, value: Any) -> bool:
    """An empty list or dict is there to be filled, and a library may have turned a constant into something else."""
    try:
        constant = ast.literal_eval(written)
    except (ValueError, TypeError):
        return False
    is_plain = type(value) in (int, float, bool, str, bytes, tuple, list, dict, type(None))
    return is_plain and constant not in ([], {}) and repr(constant) != repr(value)


def _is_defined_elsewhere(target: Any, module: str, file: Path) -> bool:
    """As by a notebook's cell or `exec`, or by the file as it was before a reload."""
    if not (isinstance(target, type | FunctionType) and target.__module__ == module):
        return False
    places = {function.__code__.co_filename for function in _functions([target], module)}
    is_replaced = "<" not in target.__qualname__ and not is_importable(target)
    return is_replaced or bool(places and file not in map(Path, places))


def _functions(values: Iterable[Any], module: str, within: str = "") -> Iterator[FunctionType]:
    """That module's functions among these values, and in its classes among them."""
    for value in map(_undecorated, values):
        if isinstance(value, FunctionType) and value.__module__ == module:
            yield value
        elif isinstance(value, type) and value.__module__ == module and value.__qualname__.startswith(within):
            yield from _functions(vars(value).values(), module, f"{value.__qualname__}.")


def _undecorated(value: Any) -> Any:
    value = value.fget if isinstance(value, property) else value
    return inspect.unwrap(value) if inspect.getattr_static(value, "__wrapped__", None) else value


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        yield from _with_inner(constant) if isinstance(constant, CodeType) else ()


def _bytecode(code: CodeType) -> object:
    """Without its lines' numbers."""
    return code.co_code, code.co_names, _described(code.co_consts, "", {})


def _described(value: Any, module: str, seen: dict[int, Any]) -> object:
    """Plain data that change with a function or a class of `module`, and with all of that module's that it uses."""
    value = _undecorated(value)
    if value is None or isinstance(value, int | float | complex | str | bytes):
        return repr(value)
    if isinstance(value, CodeType):
        return _bytecode(value)
    if id(value) in seen:
        return getattr(value, "__name__", None)
    if not isinstance(value, tuple | frozenset):  # equal ones may or may not be the same object
        seen[id(value)] = value
    if isinstance(value, tuple | list | dict | set | frozenset):
        items = [_described(item, module, seen) for item in (value.items() if isinstance(value, dict) else value)]
        return sorted(items, key=repr) if isinstance(value, set | frozenset) else items
    if isinstance(value, type) and value.__module__ == module:
        own = {name: each for name, each in vars(value).items() if callable(each) or not name.startswith("__")}
        return _described([value.__bases__, own], module, seen)
    if isinstance(value, FunctionType) and value.__module__ == module:
        steps = [step for code in _with_inner(value.__code__) for step in dis.get_instructions(code)]
        variables = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
        names = [step.argval for step in steps if step.opname == "LOAD_GLOBAL" and step.argval not in variables]
        used = list(map(value.__globals__.get, names))
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return _described([value.__code__, value.__defaults__, value.__kwdefaults__, used, enclosed], module, seen)
    if isinstance(value, functools.partial):
        return _described([value.func, value.args, value.keywords], module, seen)
    if isinstance(value, type | ModuleType) or inspect.isroutine(value):
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        return getattr(value, "__name__", None), _digest_unless_installed(str(home))
    return _described(type(value), module, seen)


def _digest_unless_installed(module: str) -> str | None:
    file = _file_of(module)
    if not file or "site-packages" in file.parts or module.partition(".")[0] in (*sys.stdlib_module_names, *_LIBRARIES):
        return None
    return _code_in(module, file).digest

"""The functions of libraries whose results are not in the code: the environment, the clock, chance, data."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from lineagekit.model.wording import words

DATA, NOW, RANDOM, MACHINE, TEMPORARY = "<data>", "<now>", "<random>", "<machine>", "<temporary>"
BY_CHANCE = (NOW, RANDOM)
"""These differ between runs that are set up alike."""

ENVIRONMENTS = ("os.environ", "os.environb", "dotenv.dotenv_values")
"""Mappings from the name of a variable."""
GETTERS = ("os.getenv", "os.getenvb", "decouple.config", "dotenv.get_key")
"""Functions of the name of a variable."""

SCHEMA = words("collect_schema columns dtype dtypes name schema width")
"""The attributes of a frame or a Series that are not data."""
GIVE_VALUES = words("""
    all any height is_empty item iter_rows len max mean median min n_unique null_count quantile row rows shape
    std sum to_dict to_dicts to_list to_numpy to_pandas
""")
"""The commonest of those that are."""

_LABELS = {
    NOW: r"""
        .*\.(now|utcnow|today|yesterday|tomorrow) | .*\.(st_[acm]time|get[acm]time)(_ns)?
        | time\.(time|monotonic|perf_counter|process_time)(_ns)?
    """,
    RANDOM: r"(numpy\.)?random\..* | secrets\..* | uuid\.uuid[1467] | os\.urandom",
    TEMPORARY: r"tempfile\..*",
    MACHINE: r"""
        socket\.get(hostname|fqdn|hostbyname) | (platform|getpass|keyring|subprocess|psutil)\..*
        | os\.(getp?pid|getlogin|gete?[ug]id|uname|cpu_count|popen) | multiprocessing\.cpu_count
        | sys\.(executable|prefix|platform|version|version_info) | threading\.get_(ident|native_id)
        | uuid\.getnode
    """,
    "<env>": r"os\.path\.expandvars | (environs?|dynaconf)\..*",
}
_PATTERNS = {label: re.compile(rf"(?:{names})(?:\..*)?", re.VERBOSE) for label, names in _LABELS.items()}
_NOW_BY_DEFAULT = {
    "time.ctime": 0,
    "time.asctime": 0,
    "time.gmtime": 0,
    "time.localtime": 0,
    "time.strftime": 1,
}
"""These read the clock when they have no more than this many arguments."""
_GENERATORS = ("Random", "RandomState", "default_rng")
_READS_DATA = re.compile(r"(pandas|polars|pyarrow)\.(.*\.)?(read|scan)_(?!.*(schema|metadata))\w+")
_MEASURES_DATA = re.compile(r"(os\.path\.getsize|polars\.read_parquet_metadata)(\..*)?")
_OPENS_DATA = re.compile(r"pyarrow\.(parquet\.(Parquet(File|Dataset)|read_metadata)|dataset\.dataset)")
_SCHEMA_OF_A_FILE = words("num_columns schema schema_arrow")
FILE_SIZES = words("st_blocks st_size")

HINTS = re.compile(
    r"""environ|getenv|dotenv|decouple|dynaconf|expandvars|BaseSettings|now\b|today|yesterday|tomorrow|\btime\b
    |[acm]time|random|secrets|uuid|tempfile|socket|platform|getpass|keyring|subprocess|psutil|threading|envvar
    |get\w*id\b|getlogin|uname|cpu_count|popen|executable|sys\.prefix|version|read_|collect\(|fetch
    |getsize|st_size|st_blocks|pyarrow""",
    re.VERBOSE,
)
"""A file that holds none of these words calls none of the functions above."""


class Variable(NamedTuple):
    """A variable of the environment. Its name is empty where the code computes it."""

    name: str

    @property
    def label(self) -> str:
        return f"<env {self.name}>" if self.name else "<env>"


@lru_cache(maxsize=1 << 12)
def label_of(name: str, arguments: int, is_seeded: bool) -> str | None:
    """What stands for the result of a function, by its full name and the number of its arguments."""
    if arguments <= _NOW_BY_DEFAULT.get(name, -1):
        return NOW
    label = next((label for label, pattern in _PATTERNS.items() if pattern.fullmatch(name)), None)
    is_repeatable = "random." in name and (bool(arguments) if name.endswith(_GENERATORS) else is_seeded)
    return None if label == RANDOM and is_repeatable else label


def is_reader(name: str) -> bool:
    return bool(_READS_DATA.fullmatch(name))


def gives_data(name: str, asked: Sequence[object]) -> bool:
    """Whether the attributes `asked` of the result of a function are data. An item has an empty name."""
    if _MEASURES_DATA.fullmatch(name):
        return True
    if _OPENS_DATA.fullmatch(name):
        return bool(asked) and _SCHEMA_OF_A_FILE.isdisjoint(asked)
    if not (asked and is_reader(name) and SCHEMA.isdisjoint(asked)):
        return False
    return not name.startswith("polars.") or not asked[-1] or not GIVE_VALUES.isdisjoint(asked)

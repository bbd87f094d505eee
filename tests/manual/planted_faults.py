"""Shows that the checks of the manual can fail.

A small manual must pass them, and each fault that is planted in it must fail them for its own
reason. The environment must lead to Berth, as for manual.check.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from manual import reference
from manual.check import check
from manual.headers import read_headers
from manual.programs import Workbench
from run_tests import Verdict

ROOT = Path(__file__).resolve().parents[2]
PAGE, SETTINGS, HEADER = "README.md", "docs/settings.md", "include/berth/group.h"
PROGRAM, EXCEPTIONS = "tests/manual/programs/excerpt.c", "tests/manual/exceptions.toml"

PAGE_TEXT = """\
# Top

See [the settings](docs/settings.md#of-a-context), [the top](#top) and `berth_version`.

```c
/* whole.c */
#include <stdio.h>

int main(void) /* Runs on: none */
{
    puts("whole");
}
```

```text
whole
```

```sh
cc whole.c -o whole && ./whole | tr a-z A-Z
exit 1 # excused
```

```text
WHOLE
```

```c
berth_data_create(context, BERTH_SHAPE(double, 1), &x);

puts("excerpt");
```

```text
excerpt
```

The end.
"""

PROGRAM_TEXT = """\
/* Runs on: none h100x1 */
#include "tests/manual/programs/expect.h"

int main(void)
{
    berth_context *context = new_context();
    berth_data *x;
    berth_data_create(context, BERTH_SHAPE(double, 1), &x);
    EXPECT(x != NULL);
    puts("excerpt");
    finish(context);
}
"""

EXCEPTIONS_TEXT = """\
[commands]
"README.md: exit 1" = "it fails"
[internal]
"berth_*_of" = "C++"
"berth_*_dep" = "C++"
"""

UNCHECKED = "nothing checks this block"
CXX_ONLY = "#ifdef __cplusplus\n#define BERTH_NEW 1\n#endif\ntypedef"

# What is wrong: the file, a text in it, what replaces that, and what the failure must say.
FAULTS = {
    "an excerpt that has drifted": (PAGE, "double, 1", "double, 2", UNCHECKED),
    "an excerpt in no program": (PAGE, "The end.", "```c\nint x;\n```", UNCHECKED),
    "a block in another language": (PAGE, "The end.", "```rust\nfn f() {}\n```", UNCHECKED),
    "an indented block": (PAGE, "The end.", "    int x;", UNCHECKED),
    "a block of HTML": (PAGE, "The end.", "<pre>int x;</pre>", UNCHECKED),
    "output of nothing": (PAGE, "The end.", "```text\n42\n```", UNCHECKED),
    "a program that no page quotes": (PROGRAM, 'puts("excerpt");', "", "no page quotes it"),
    "a warning": (PAGE, 'puts("whole");', 'int x; puts("whole");', "unused variable"),
    "a program that fails": (PAGE, 'puts("whole");', 'return puts("whole") > 0;', "status 1"),
    "a program's output": (PAGE, "text\nwhole", "text\nhole", "but it printed"),
    "an excerpt's output": (PAGE, "text\nexcerpt", "text\nexcerpts", "but it printed"),
    "a command's output": (PAGE, "WHOLE", "WHOLE\nmore", "but it printed"),
    "a command that fails": (PAGE, "cc whole.c", "false | cat\ncc whole.c", "status 1"),
    "a build file that fails": (PAGE, "The end.", "```meson\ndependency('birth')\n```", "birth"),
    "output of an excused command": (PAGE, "cc whole.c", "# cc", "nothing checks this output"),
    "a wrong result": (PROGRAM, "x != NULL", "x == NULL", "expected x == NULL"),
    "an ignored status": (PROGRAM, "EXPECT(x != NULL)", "berth_data_wait(NULL)", "expected \\*"),
    "a link to no file": (PAGE, "docs/settings.md", "docs/setting.md", "leads to no file"),
    "a link to no heading": (PAGE, "#of-a-context", "#of-contexts", "leads to no heading"),
    "a link within a page": (PAGE, "(#top)", "(#bottom)", "leads to no heading"),
    "a missing picture": (PAGE, "The end.", '<img src="docs/no.svg">', "leads to no file"),
    "a name that is gone": (PAGE, "`berth_version`", "`berth_edition`", "berth_edition is neither"),
    "a setting with no row": (SETTINGS, "| `BERTH_WINDOW`", "| WINDOW", "WINDOW has no row"),
    "a row with no setting": (SETTINGS, "| `BERTH_WINDOW`", "| `BERTH_OK`", "OK is not a setting"),
    "a wrong default": (SETTINGS, "`32768`", "`4096`", "default of BERTH_WINDOW"),
    "a wrong field": (SETTINGS, "`window`", "`workers`", "field of BERTH_WINDOW"),
    "a new function": (HEADER, "typedef", "void berth_new(void);\ntypedef", "out of date"),
    "a macro that the parser misses": (HEADER, "typedef", CXX_ONLY, "BERTH_NEW, of group.h"),
    "a needless exception": (PAGE, "exit 1 # excused", "true", "nothing needs"),
}


def write_sound_manual(root: Path) -> None:
    shutil.copytree(ROOT / "include", root / "include")
    expect = "tests/manual/programs/expect.h"
    for name, text in {
        PAGE: PAGE_TEXT,
        PROGRAM: PROGRAM_TEXT,
        EXCEPTIONS: EXCEPTIONS_TEXT,
        SETTINGS: re.sub(r"\]\(.*?\)", "]", (ROOT / SETTINGS).read_text()),
        expect: (ROOT / expect).read_text(),
        reference.INDEX: reference.index(read_headers(root)),
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def failures(root: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        cases = check(Workbench(root, Path(folder)))
        return "".join(f"{c.name}: {c.reason}\n" for c in cases if c.verdict is Verdict.FAIL)


def missed_faults(root: Path) -> int:
    write_sound_manual(root)
    if found := failures(root):
        sys.exit(f"FAIL the sound manual, before any fault is planted:\n{found}")
    missed = 0
    for fault, (name, old, new, complaint) in FAULTS.items():
        sound = (root / name).read_text()
        assert old in sound, fault
        (root / name).write_text(sound.replace(old, new, 1))
        found = failures(root)
        (root / name).write_text(sound)
        if re.search(complaint, found):
            print(f"caught: {fault}")
        else:
            print(f"{found}NOT CAUGHT: {fault}")
            missed += 1
    return missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(missed_faults(Path(scratch).resolve()) > 0)

"""Check that the package and its chapters work away from the checkout.

One environment installs a wheel, which is built from the source distribution, and runs the plain
notebooks. Another starts without the package and runs the student notebooks, whose first cell has
to install it from a git URL. Both borrow the libraries of this environment, so no network is used.
"""

import argparse
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
QUICKEST = "03"
PIP = {
    "PIP_NO_DEPS": "1",
    "PIP_NO_INDEX": "1",
    "PIP_NO_BUILD_ISOLATION": "0",  # sic: pip reads 0 as "no isolation"
    "PIP_IGNORE_INSTALLED": "1",  # the record of the checkout's own install is in sight
}


def call(*words: object, cwd: Path, **variables: str) -> str:
    """Run a command where it cannot see the checkout, and stop with its output if it fails."""
    hidden = ("PYTHONPATH", "GIT_", "RBM_TUTOR_REPOSITORY", "RBM_TUTOR_SITE")
    env = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    command = list(map(str, words))
    done = subprocess.run(
        command, cwd=cwd, env=env | PIP | variables, capture_output=True, errors="replace"
    )
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def snapshot(folder: Path) -> Path:
    """A git repository of the working tree as it is now, committed or not."""
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, folder / name)
    author = ["-c", "user.name=check", "-c", "user.email=check@example.invalid"]
    for words in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Snapshot"]):
        call("git", *words, cwd=folder)
    return folder


def environment(folder: Path) -> Path:
    """Make one that has this one's libraries but not the package. Returns its commands' folder."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
    # Python does not follow the .pth files of a borrowed folder, which hides an editable install.
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    commands = Path(paths["scripts"])
    look = "import importlib.util as u; print(u.find_spec('rbm_tutor'))"
    if call(commands / "python", "-c", look, cwd=folder).strip() != "None":
        sys.exit("Run this in an environment that has the package installed with pip install -e.")
    return commands


def contents(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in files if p.is_file()}


def check_files(commands: Path, repository: Path) -> None:
    """The installed package should be the repository's, with the chapters and nothing else."""
    look = "import importlib.util as u; print(u.find_spec('rbm_tutor').origin)"
    package = Path(call(commands / "python", "-c", look, cwd=commands).strip()).parent
    book = repository / "book"
    patterns = ["references.bib", "*.ipynb", "_ext/appendix.py", "_ext/ledger/*", "_ext/slides/*"]
    expected = contents(repository / "rbm_tutor") | {
        f"classroom/chapters/{path.relative_to(book).as_posix()}": path.read_bytes()
        for pattern in patterns
        for path in book.glob(pattern)
    }
    if wrong := {name for name, _ in contents(package).items() ^ expected.items()}:
        sys.exit(f"Missing, changed or stray in {package}: {', '.join(sorted(wrong))}")


def check(folder: Path, pattern: str) -> None:
    repository = snapshot(folder / "repository")
    call(sys.executable, "-m", "build", "--no-isolation", "-o", folder, repository, cwd=folder)
    [wheel] = folder.glob("*.whl")
    print(f"Built {wheel.name}, {wheel.stat().st_size / 1e6:.1f} MB", flush=True)
    from_wheel, from_git = environment(folder / "from-wheel"), environment(folder / "from-git")
    call(from_wheel / "python", "-m", "pip", "install", wheel, cwd=folder)

    for commands, copy, flags in [(from_wheel, "plain", []), (from_git, "student", ["--student"])]:
        words = [from_wheel / "rbm-tutor", "notebooks", copy, *flags]
        call(*words, cwd=folder, RBM_TUTOR_REPOSITORY=repository.as_uri())
        chosen = sorted((folder / copy).glob(f"{pattern}*.ipynb"))
        if not chosen:
            sys.exit(f"No chapter's name starts with {pattern}.")
        runner = [commands / "python", ROOT / "scripts" / "run_chapters.py"]
        report = call(*runner, *chosen, "--seeds", "0", cwd=folder)
        check_files(commands, repository)
        print(f"{commands.parent.name}, {copy} copy:\n{report}", end="", flush=True)

    call(from_wheel / "python", "-c", "import rbm_tutor.classroom.slides", cwd=folder)
    call(from_wheel / "python", "-m", "rbm_tutor.experiments.appendix", "claims.md", cwd=folder)
    words = [from_git / "rbm-tutor", "notebooks", "again"]
    call(*words, cwd=folder, RBM_TUTOR_REPOSITORY=repository.as_uri())
    if contents(folder / "again") != contents(folder / "plain"):
        sys.exit("The two installs write different notebooks.")
    print("Both installs hold every file of the package, and write the same notebooks.")


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # it passes on what others print
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help=f"run all chapters, not just {QUICKEST}")
    everything = parser.parse_args().all
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch).resolve(), "" if everything else QUICKEST)

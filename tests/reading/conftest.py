import pytest
from support import write


@pytest.fixture
def read(inspect):
    """Inspects some contents, each saved as a file, with options given as keywords."""

    def run(*contents, exit_code=0, **options):
        files = [write(f"export{number}.txt", content) for number, content in enumerate(contents)]
        flags = [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]
        return inspect(*files, *flags, exit_code=exit_code)

    return run


@pytest.fixture
def one(read):
    """The only run in some contents."""

    def run(*contents, **options):
        [found] = read(*contents, **options)["runs"]
        return found

    return run


@pytest.fixture
def problem(read):
    """The message of the only problem in some contents."""

    def run(*contents, **options):
        [found] = read(*contents, exit_code=3, **options)["problems"]
        return found["message"]

    return run

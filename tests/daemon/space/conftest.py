import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.space import Space, read_space


@pytest.fixture
def write(tmp_path):
    def write(text, name="space.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def space_of(write):
    return lambda text, **options: Space(read_space(write(text), **options))


@pytest.fixture
def refusal(space_of):
    def refusal(text, **options):
        with pytest.raises(InputError) as caught:
            space_of(text, **options)
        assert "space.txt" in str(caught.value.file)
        return caught.value

    return refusal

import pytest

from pi_dogged.domain.check_output.reader import OutputReader


@pytest.fixture(scope="session")
def digest():
    def read(output, chunk_size=65_536):
        raw = output.encode() if isinstance(output, str) else output
        reader = OutputReader()
        for start in range(0, len(raw), chunk_size):
            reader.feed(raw[start : start + chunk_size])
        return reader.finish()

    return read

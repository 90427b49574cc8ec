import os
import shutil
import socket

import pytest

# The tests' arrays are small, and on a busy machine the threads of BLAS and torch mostly wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def firefox(tmp_path):
    from marionette_driver.marionette import Marionette

    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    assert executable, "this test needs Firefox on the PATH"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    browser = Marionette(bin=executable, port=port, headless=True, gecko_log=str(tmp_path / "firefox.log"))
    try:
        browser.start_session()
        browser.timeout.implicit = 30
        yield browser
    finally:
        browser.cleanup()

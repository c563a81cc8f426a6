import subprocess
import sys

PROGRAM = """
import sys
from typing import Optional
assert not any(name.startswith(("fairseq", "torch")) for name in sys.modules)
from fairseq.dataclass.utils import interpret_dc_type
assert (interpret_dc_type(Optional[int]), interpret_dc_type(float)) == (int, float)
assert "fairseq_plugins" not in sys.modules
"""


def test_any_program_can_import_fairseq_and_others_do_not_pay_for_it(tmp_path):
    subprocess.run([sys.executable, "-c", PROGRAM], check=True, cwd=tmp_path)

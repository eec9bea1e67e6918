"""A loop of plain WeasyPrint calls over a folder of HTML letters: FOLDER FONTS.

It uses the same fonts and makes the same kind of PDF as a run does. It prints the seconds that a letter takes, by
the clock and of CPU time. Its imports and first letter are not timed.
"""

import sys
import time
from pathlib import Path

from weasyprint import CSS, HTML
from weasyprint.text.fonts import FontConfiguration

folder, fonts = map(Path, sys.argv[1:])
FACES = "".join(
    f'@font-face {{ font-family: "Contestable Letter"; font-weight: {weight}; src: url("{(fonts / name).as_uri()}") }}'
    for weight, name in (("normal", "NotoSans-Regular.ttf"), ("bold", "NotoSans-Bold.ttf"))
)


def write(letter: Path) -> None:
    configuration = FontConfiguration()
    HTML(letter).write_pdf(
        letter.with_suffix(".plain.pdf"),
        stylesheets=[CSS(string=FACES, font_config=configuration)],
        font_config=configuration,
        pdf_variant="pdf/a-3a",
        pdf_tags=True,
    )


first, *letters = sorted(folder.glob("*.html"))
write(first)
clock, cpu = time.perf_counter(), time.process_time()
for letter in letters:
    write(letter)
print((time.perf_counter() - clock) / len(letters), (time.process_time() - cpu) / len(letters))

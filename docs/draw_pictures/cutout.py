"""Prompts for ``cutout``, above what each cuts out."""

import numpy as np
import PIL.Image
from PIL import ImageDraw

import regionkit as rk
from docs.draw_pictures.sheets import sheet


def draw_cutout():
    photo = rk.read("photo.jpg").pixels
    cutter = rk.Cutter(photo)
    box = (170, 15, 410, 310)
    points, background = [(290, 120), (290, 250), (150, 290), (430, 230)], [(60, 330)]
    saucer = cutter.cut(points=points, background=background)
    rough = np.array(PIL.Image.fromarray(saucer).resize((25, 17), PIL.Image.NEAREST))
    blocks = np.array(PIL.Image.fromarray(rough).resize(saucer.shape[::-1], PIL.Image.NEAREST))
    boxed, clicked = PIL.Image.fromarray(photo), PIL.Image.fromarray(photo)
    ImageDraw.Draw(boxed).rectangle(box, outline="cyan", width=4)
    for colour, clicks in ("lime", points), ("blue", background):
        for click in clicks:
            ImageDraw.Draw(clicked).circle(click, 9, colour, "white", 3)
    prompts = {
        "a box": boxed,
        "clicks on and off the object": clicked,
        "a mask of 25 by 17 pixels": PIL.Image.fromarray(
            photo // np.uint8(3 - 2 * blocks)[..., None]
        ),
    }
    ground = PIL.Image.new("RGBA", boxed.size, "steelblue")
    results = [
        PIL.Image.alpha_composite(ground, PIL.Image.fromarray(cutter.rgba(mask)))
        for mask in (cutter.cut(box=box), saucer, cutter.cut(rough=rough))
    ]
    rows = prompts.items(), [("its cut-out", it) for it in results]
    small = [
        [(text, np.array(it.convert("RGB").resize((330, 220)))) for text, it in row] for row in rows
    ]
    sheet(small, "cutout.jpg")

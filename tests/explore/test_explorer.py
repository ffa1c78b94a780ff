from io import BytesIO

import numpy as np
from PIL import Image

from vi_helpers import explore


def test_a_finer_widget_shows_the_same_picture_at_the_same_size():
    usual, fine = explore.elbo.bound(), explore.elbo.bound()
    fine.set_dpi(300)
    fine.set_dpi(200)
    usual.controls["m"].value = fine.controls["m"].value = 1.5
    small, large = (Image.open(BytesIO(widget.image.value)) for widget in (usual, fine))
    assert large.size == (2 * small.width, 2 * small.height) and fine.image.width == str(
        small.width
    )
    blurred = [np.asarray(each, dtype=float) for each in (small.reduce(10), large.reduce(20))]
    assert np.abs(blurred[0] - blurred[1]).mean() < 1

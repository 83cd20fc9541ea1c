"""Running an operator's own image encoder."""

import cv2
import numpy as np

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.errors import InputError
from leafwise.models.networks.session import open_session
from leafwise.models.networks.specs import OnnxEncoder, Tokens


class OnnxEmbedder:
    def __init__(self, encoder: OnnxEncoder) -> None:
        self._encoder = encoder
        try:
            self._session = open_session(encoder.file)
            self.width = len(self._vector(np.full((8, 8, 3), 128, np.uint8)))
        except Exception as error:  # ONNX Runtime's errors share no base
            raise InputError(
                f"{encoder.file} does not run on one float32 {encoder.axes} picture of "
                f"{encoder.size} px: {' '.join(str(error).split())}",
                "invalid_model",
            ) from error

    def embed(self, picture: Pixels, shown: Mask, *, tokens: bool = True) -> Tokens:
        vector = self._vector(picture)
        none = np.empty((np.count_nonzero(shown), 0), np.float32)
        # At the scale of DINOv2's tokens, which the scorers assume and float16 can hold.
        return Tokens(vector / (np.sqrt(np.mean(vector**2)) + 1e-12), none, none)

    def _vector(self, picture: Pixels) -> Floats:
        encoder, session = self._encoder, self._session
        square = cv2.resize(picture, (encoder.size,) * 2, interpolation=cv2.INTER_AREA)
        pixels = ((square / 255 - encoder.mean) / encoder.std).astype(np.float32)[None]
        if encoder.axes == "NCHW":
            pixels = pixels.transpose(0, 3, 1, 2)
        output = encoder.output or session.get_outputs()[0].name
        (found,) = session.run([output], {session.get_inputs()[0].name: pixels})
        vector = np.squeeze(found).astype(np.float32)
        if vector.ndim != 1:
            raise ValueError(f"its output {output} has the shape {found.shape}, not one vector.")
        return np.asarray(vector)

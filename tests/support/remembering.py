"""Tests draw the same leaves again and again, so their in-process services describe each once."""

import hashlib
from collections import OrderedDict

from leafwise.models.describer import Describer
from leafwise.settings import Settings

_MOST_LOOKS = 300
_looks = OrderedDict()
_embedders = {}


class _Remembering(Describer):
    def look(self, photo, hint=None, organ="auto", *, guess=False):
        alpha = b"" if photo.alpha is None else photo.alpha.tobytes()
        pixels = hashlib.sha256(photo.rgb.tobytes() + alpha).digest(), photo.rgb.shape
        key = (self.model.version, self.embeds, pixels, repr(hint), organ, guess)
        look = _looks.pop(key, None) or super().look(photo, hint, organ, guess=guess)
        _looks[key] = look
        if len(_looks) > _MOST_LOOKS:
            _looks.popitem(last=False)
        return look


def remember(context):
    describers, settings = context.describers, context.state.settings
    describers.get = lambda model: _Remembering(model, describers.embedder(model), settings.cache)
    if (settings.cache, settings.weights) == (Settings().cache, None):
        describers._embedders = _embedders

"""Tests draw the same leaves again and again, so their in-process services describe each once."""

import hashlib
from collections import OrderedDict

from leafwise.models.describer import Describer, load_describer
from leafwise.settings import Settings

_MOST_LOOKS = 300
_looks = OrderedDict()
_describers = {}


class _Remembering(Describer):
    def look(self, photo, hint=None, organ="auto", **options):
        alpha = b"" if photo.alpha is None else photo.alpha.tobytes()
        pixels = hashlib.sha256(photo.rgb.tobytes() + alpha).digest(), photo.rgb.shape
        key = (self.model.version, self.embeds, pixels, repr(hint), organ, repr(options))
        key += (tuple(self.unused),)
        look = _looks.pop(key, None) or super().look(photo, hint, organ, **options)
        _looks[key] = look
        if len(_looks) > _MOST_LOOKS:
            _looks.popitem(last=False)
        return look


def remember(context):
    describers, settings = context.describers, context.state.settings
    get = describers.get

    def load_once(model, download):
        if model not in _describers:
            _describers[model] = load_describer(model, settings, download=download, cached=True)
        return _describers[model]

    describers.get = lambda model, **options: _Remembering(**vars(get(model, **options)))
    if (settings.cache, settings.weights) == (Settings().cache, None):
        describers.load = load_once

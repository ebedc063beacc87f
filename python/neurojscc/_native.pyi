# SPDX-License-Identifier: GPL-3.0-or-later
from ._stubs.algorithms import *  # noqa: F403
from ._stubs.events import *  # noqa: F403
from ._stubs.link import *  # noqa: F403
from ._stubs.online import *  # noqa: F403
from ._stubs.radio import *  # noqa: F403

"""Getting ready: loading the kernels, and first offering to install Numba if Slicer lacks it."""

from __future__ import annotations

import importlib
import subprocess
import sys
from collections.abc import Callable

import numpy as np
import slicer
from slicer.i18n import tr as _

from SegQualityLib import InputError
from SegQualityLib.scene.installing import NUMBA, Plan, plan_install
from SegQualityLib.scene.tasks import Task
from SegQualityLib.scene.warming import importing, warming_up

from .context import Context, Part


class FirstUse(Part):
    def __init__(self, context: Context, sync: Callable[[], None]) -> None:
        self._context, self._sync = context, sync
        context.on(context.ui.installButton, "clicked()", self._install)
        self._warm_up()

    def sync(self) -> None:
        self._context.ui.tabs.enabled = self._context.ready

    def tick(self) -> None:
        """Cancel, or closing the scene, may have ended the loading; nothing works without it."""
        if self._loading and "import" not in self._context.runner.queue.names:
            self._warm_up()

    def _warm_up(self) -> None:
        self._loading = True
        self._context.runner.start("import", importing(), self._loaded, self._failed)

    def _loaded(self, nothing: None) -> None:
        self._loading, self._context.ready = False, True
        self._context.ui.installFrame.hide()
        self._context.runner.start("warm up", warming_up())
        self._sync()

    def _failed(self, error: Exception) -> None:
        self._loading, ui = False, self._context.ui
        if not isinstance(error, ImportError):
            self._context.runner.report(error)
            return
        ui.installLabel.text = _(
            "SegQuality needs the Python package Numba, which Slicer does not include. It is a "
            "download of about 60 MB."
        )
        if error.name != "numba":
            ui.installLabel.text = _("Numba cannot be loaded: {error}").format(error=error)
        ui.installFrame.show()

    def _install(self) -> None:
        self._context.runner.tell()
        self._context.runner.start("install", installing(NUMBA), self._installed)

    def _installed(self, plan: Plan | None) -> None:
        if plan is None:
            return
        if not (plan.other_numpy or any(name.startswith("numba.") for name in sys.modules)):
            self._warm_up()
            return
        self._context.runner.tell(_("Restart Slicer to use SegQuality."))
        if slicer.util.confirmYesNoDisplay(
            _("Numba works after a restart, which loses unsaved work. Restart Slicer now?")
        ):
            slicer.util.restart()


def installing(requirement: str) -> Task[Plan | None]:
    """Find wheels that fit, ask, and install them. None if the user declines."""

    def plan_it(progress: Callable[[float, str], object], cancel: object) -> Plan:
        progress(0.0, _("Looking for packages"))
        return plan_install(requirement)

    plan = yield plan_it
    if not plan.versions:
        raise InputError(
            _("pip finds {name} installed already. Restart Slicer, or reinstall it.").format(
                name=requirement
            )
        )
    packages = ", ".join(f"{name} {version}" for name, version in plan.versions.items())
    question = _("Install {packages} into Slicer's Python?").format(packages=packages)
    if plan.other_numpy:
        question = _(
            "No Numba for this computer works with Slicer's NumPy {present}. The nearest NumPy "
            "that fits is {nearest}. It would replace the present one for all of Slicer's modules, "
            "and needs a restart.\n\n{question}"
        ).format(present=np.__version__, nearest=plan.other_numpy, question=question)
    if not slicer.util.confirmOkCancelDisplay(question, "SegQuality"):
        return None
    try:
        slicer.util.pip_install(plan.pip_arguments)
    except subprocess.CalledProcessError as error:
        raise InputError(
            _("pip could not install {packages}. The Python console says why.").format(
                packages=packages
            )
        ) from error
    importlib.invalidate_caches()
    return plan

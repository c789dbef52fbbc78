"""Every model by name. A model's code is imported only when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from hazecast.runtime.errors import HazecastError

if TYPE_CHECKING:
    from hazecast.models.base import Model


class Entry(NamedTuple):
    place: str
    summary: str


MODELS = {
    "auto": Entry("auto.model:Auto", "The default: networks, blended with boosted trees and a Gaussian process"),
    "persistence": Entry("persistence:Persistence", "The last reading, unchanged"),
    "seasonal-naive": Entry("seasonal_naive:SeasonalNaive", "The reading one day earlier (one week, for daily data)"),
    "linear": Entry("linear:Linear", "Ridge regression for each lead"),
    "boosted": Entry("boosted:Boosted", "One set of boosted trees for all leads"),
    "sdnn": Entry("dendritic.models:Sdnn", "Dendritic network trained by states of matter search"),
    "s-dnn": Entry("dendritic.models:SimplifiedDnn", "Single-branch dendritic network trained by back-propagation"),
    "dnr": Entry("dendritic.models:Dnr", "Dendritic regression trained by scale-free differential evolution"),
    "mlp": Entry("networks.mlp:Mlp", "Multilayer perceptron"),
    "lstm": Entry("networks.lstm:Lstm", "Long short-term memory network"),
    "cnn": Entry("networks.cnn:Cnn", "Convolutional network"),
    "cnn-lstm": Entry("networks.cnn_lstm:CnnLstm", "Convolutions feeding a long short-term memory network"),
    "sofnn": Entry("sofnn.model:Sofnn", "Self-organising fuzzy network, with readable rules"),
    "pwa": Entry("pwa.model:Pwa", "Piecewise affine model: one sparse equation for each regime"),
    "arima": Entry("arima:Arima", "Autoregressive integrated moving average"),
    "svr": Entry("svr:Svr", "Support vector regression"),
    "tree": Entry("tree:Tree", "One regression tree"),
    "elman": Entry("networks.elman:Elman", "Simple recurrent network"),
    "bilstm": Entry("networks.bilstm:BiLstm", "Long short-term memory run both ways over the past window"),
    "esn": Entry("esn:Esn", "Echo state network"),
}


def model_class(name: str) -> type["Model"]:
    if name not in MODELS:
        raise HazecastError(f"There is no model {name!r}. Choose from: {', '.join(MODELS)}.")
    module, attribute = MODELS[name].place.split(":")
    found: type[Model] = getattr(import_module(f"hazecast.models.{module}"), attribute)
    return found


def name_of(model: "Model") -> str:
    place = f"{type(model).__module__.removeprefix('hazecast.models.')}:{type(model).__name__}"
    for name, entry in MODELS.items():
        if entry.place == place:
            return name
    raise HazecastError(f"{type(model).__name__} is not a registered model. Add it to hazecast.models.registry.")

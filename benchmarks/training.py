"""Training speed of sigsift beside a stock Lightning Trainer and DataLoader, in one run.

    python benchmarks/training.py                  # every case
    python benchmarks/training.py bank ci_cnn      # some

Both sides train the same architecture with Adam on the same frames and batch, and validate after each epoch.
The stock side is written as users write it, in torch's default layout. It is timed at its best worker count,
after a warm-up, and on one of a bank's models, since it trains one after another.
sigsift is timed from the request for the fits to their records on disk: starting workers, capturing, scoring
every fit at every SNR and saving its weights all count.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from statistics import harmonic_mean, mean

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from sigsift.data.simulated import SimIsm, SimModulation
from sigsift.models.architecture import Architecture
from sigsift.models.cnn import CiCnn
from sigsift.models.precision import has_bf16
from sigsift.models.recipe import Recipe
from sigsift.models.resnet import McResNet
from sigsift.training import devices
from sigsift.training.cache import FitCache
from sigsift.training.fit import Fit
from sigsift.training.plain import quiet_trainer
from sigsift.training.scheduler import Scheduler
from sigsift.training.worker import training_state
from sigsift.transforms.transform import Transform

GPU = torch.cuda.is_available()


@dataclass(frozen=True)
class Case:
    model: type
    per_snr: bool
    frames_per_cell: int
    batch_size: int
    epochs: int
    stock_epochs: int


CASES = {
    "bank": Case(McResNet, True, 6000, 1024, 30, 5) if GPU else Case(McResNet, True, 440, 256, 30, 12),
    "all_snr": Case(McResNet, False, 6000, 1024, 30, 1) if GPU else Case(McResNet, False, 107, 256, 12, 2),
    "ci_cnn": Case(CiCnn, False, 715, 256, 10, 1) if GPU else Case(CiCnn, False, 24, 256, 10, 2),
}
if GPU:
    CASES["ci_cnn_bank"] = Case(CiCnn, True, 715, 256, 20, 5)


class Unit(nn.Sequential):
    def __init__(self):
        first = nn.Conv1d(32, 32, 5, padding=2), nn.ReLU(), nn.BatchNorm1d(32)
        super().__init__(*first, nn.Conv1d(32, 32, 5, padding=2), nn.BatchNorm1d(32))

    def forward(self, features):
        return features + super().forward(features)


def stock_resnet(classes):
    stacks = [
        (nn.Conv1d(n, 32, 1), nn.BatchNorm1d(32), Unit(), Unit(), nn.MaxPool1d(2)) for n in (2, *[32] * 4)
    ]
    dense = [(nn.Linear(128, 128), nn.SELU(), nn.AlphaDropout(0.1)) for _ in range(2)]
    return nn.Sequential(*sum(stacks, ()), nn.Flatten(), *sum(dense, ()), nn.Linear(128, classes))


def stock_cnn(classes):
    return nn.Sequential(
        *(
            nn.Unflatten(1, (1, 2)),
            nn.Conv2d(1, 256, (1, 3)),
            nn.ReLU(),
            nn.Conv2d(256, 256, (2, 3)),
            nn.ReLU(),
        ),
        *(nn.Dropout(0.6), nn.Flatten(), nn.Linear(31744, 1024), nn.ReLU(), nn.Dropout(0.6)),
        nn.Linear(1024, classes),
    )


class Stock(pl.LightningModule):
    def __init__(self, network, learning_rate):
        super().__init__()
        self.network, self.learning_rate = network, learning_rate

    def training_step(self, batch):
        loss = nn.functional.cross_entropy(self.network(batch[0]), batch[1])
        self.log("loss", loss)
        return loss

    def validation_step(self, batch):
        logits = self.network(batch[0])
        self.log("val_loss", nn.functional.cross_entropy(logits, batch[1]))
        self.log("val_accuracy", (logits.argmax(1) == batch[1]).float().mean())

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), self.learning_rate)


def fits_of(case, folder):
    channels = case.model is CiCnn
    data = (SimIsm if channels else SimModulation)(frames_per_cell=case.frames_per_cell, cache=folder)
    recipe = Recipe(
        learning_rate=1e-4 if channels else 1e-3,
        batch_size=case.batch_size,
        max_epochs=case.epochs,
        patience=case.epochs,
        single_snr_patience=None,
        init="torch",
    )
    base = Fit.of(data, Architecture(case.model), Transform(), recipe)
    return [base.on_snr(snr_db) for snr_db in data.snrs] if case.per_snr else [base]


def stock(fit, epochs, workers, precision, batches=None):
    """Training frames a second, and the best epoch's validation accuracy."""
    ours = fit.build()
    network = (stock_cnn if fit.model.kind is CiCnn else stock_resnet)(len(fit.data.classes))
    assert sum(map(torch.numel, network.parameters())) == sum(map(torch.numel, ours.parameters()))

    def loader(part):
        rows = fit.data.rows(part)
        frames = ours.front(torch.from_numpy(fit.data.read(rows)))  # transformed beforehand, and not timed
        data = TensorDataset(frames, torch.from_numpy(fit.data.labels[rows]))
        context = "fork" if workers else None
        options = {
            "num_workers": workers,
            "persistent_workers": workers > 0,
            "multiprocessing_context": context,
        }
        return DataLoader(data, fit.batch_size, shuffle=part == "train", pin_memory=GPU, **options)

    loaders, scores = (loader("train"), loader("validation")), []
    note = pl.callbacks.LambdaCallback(
        on_train_epoch_end=lambda trainer, _: scores.append({**trainer.callback_metrics})
    )
    with training_state(torch.get_num_threads()):
        limits = {"max_epochs": epochs, "limit_train_batches": batches, "limit_val_batches": batches and 1}
        trainer = quiet_trainer(devices=1, precision=precision, callbacks=[note], **limits)
        started = time.perf_counter()
        trainer.fit(Stock(network, fit.recipe.learning_rate), *loaders)
    frames = min(trainer.global_step * fit.batch_size, epochs * fit.train_frames)
    best = min(scores, key=lambda score: score["val_loss"])
    return frames / (time.perf_counter() - started), float(best["val_accuracy"])


def stock_side(case, folder, in_full):
    fits, rates = fits_of(case, folder), {}
    fit = fits[-1]
    timed, epochs = (fits, case.epochs) if in_full else ([fit], case.stock_epochs)
    trial = 40 if GPU else 2 if case.model is CiCnn else 10
    for precision in ("32-true", "bf16-mixed")[: 1 + has_bf16(devices.first_device())]:
        stock(fit, 1, 0, precision, batches=2)
        counts = [count for count in (0, 1, 4, 8) if count < devices.cores()]
        workers = max(counts, key=lambda count: stock(fit, 1, count, precision, trial)[0])
        paces, accuracies = zip(*[stock(each, epochs, workers, precision) for each in timed], strict=True)
        rates[precision] = workers, harmonic_mean(paces), mean(accuracies)
    return rates


def our_side(case, folder):
    fits = fits_of(case, folder)

    def search():
        return (yield fits)

    started = time.perf_counter()
    records = Scheduler(FitCache(folder)).drive([search()])[0].result
    rate = case.epochs * sum(fit.train_frames for fit in fits) / (time.perf_counter() - started)
    return len(fits), rate, mean(record.curve[record.best_epoch - 1]["val_accuracy"] for record in records)


def in_fresh_process(function, *arguments):
    """So that neither side inherits the other's allocator settings or caches."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument(
        "--accuracy", action="store_true", help="give stock every fit and epoch, and compare accuracy"
    )
    arguments = parser.parse_args()
    print(f"{[*devices.gpus(), devices.CPU][0].hardware}, torch {torch.__version__}")
    for name in arguments.cases or CASES:
        case = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            rates = in_fresh_process(stock_side, case, folder, arguments.accuracy)
            count, ours, accuracy = in_fresh_process(our_side, case, folder)
        shown = ", mean validation accuracy {:.1%}" if arguments.accuracy else ""
        print(f"\n{name}: {count} × {case.model.__name__}, batch {case.batch_size}, {case.epochs} epochs")
        print(f"  sigsift                      {ours:10,.0f} frames/s{shown.format(accuracy)}")
        for precision, (workers, rate, accuracy) in rates.items():
            ratio = f"sigsift is {ours / rate:.1f}×{shown.format(accuracy)}"
            print(f"  stock {precision:10} {workers} workers   {rate:10,.0f} frames/s, {ratio}", flush=True)


if __name__ == "__main__":
    main()

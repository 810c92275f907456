"""Workers and their servers, to be killed, frozen and restarted."""

import random
import signal
import time
from contextlib import ExitStack

from tests.processes import running

GROUP_TIMEOUT = 10


class Fleet(ExitStack):
    """Two workers, and what can be done to them."""

    def __init__(self, command, folder, servers, seed):
        super().__init__()
        self._command, self._folder, self._random = command, folder, random.Random(seed)
        self._broker, self._postgres = servers
        self.workers = [self._start(number) for number in range(2)]

    def kill_worker(self):
        number = self._random.randrange(2)
        self.workers[number].kill()
        self.workers[number].wait()
        self.workers[number] = self._start(number)

    def freeze_worker(self):
        worker = self._random.choice(self.workers)
        worker.send_signal(signal.SIGSTOP)
        time.sleep(GROUP_TIMEOUT + self._random.uniform(1.5, 3))
        worker.send_signal(signal.SIGCONT)

    def restart_broker(self):
        self._broker.stop(self._random.choice([signal.SIGKILL, signal.SIGTERM]))
        self._broker.start()

    def restart_database(self):
        self._postgres.stop(self._random.choice([signal.SIGQUIT, signal.SIGINT]))
        time.sleep(self._random.uniform(0, 2))
        self._postgres.start()

    def _start(self, number):
        return self.enter_context(running(self._command, self._folder / f"worker{number}.log"))

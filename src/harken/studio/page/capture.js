// Runs on the audio thread, and posts the microphone as blocks of 16-bit samples.

const BLOCK = 2048;

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    block = new Int16Array(BLOCK);
    filled = 0;

    process([[samples = []]]) {
      for (const sample of samples) {
        this.block[this.filled++] = Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));
        if (this.filled === BLOCK) {
          this.port.postMessage(this.block);
          this.filled = 0;
        }
      }
      return true;
    }
  },
);

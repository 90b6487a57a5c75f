// The microphone, open only while it is in use, and what is drawn and made from it.

const CAUSES = {
  NotAllowedError: "The microphone is blocked. Allow it in the address bar, then try again.",
  NotFoundError: "No microphone was found. Plug one in, or add files.",
  NotReadableError: "The microphone is in use by another program.",
};
const MAGMA = [[0, 0, 4], [59, 15, 112], [140, 41, 129], [222, 73, 104], [254, 159, 109], [252, 253, 191]];
const [LOW_HZ, HIGH_HZ] = [60, 7600];
const COLUMNS_PER_BLOCK = 3;

/** Start sending Int16Array blocks to onBlock, and drawing them. onLost is told of an unplugging. */
export async function openMicrophone(canvas, onBlock, onLost) {
  // The model will later hear microphones with none of a browser's processing.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(CAUSES[error.name] ?? `The microphone did not start: ${error.message}`);
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("capture.js");
  const mono = { channelCount: 1, channelCountMode: "explicit" };
  const capture = new AudioWorkletNode(context, "capture", { ...mono, numberOfOutputs: 0 });
  const levels = { minDecibels: -105, maxDecibels: -30, smoothingTimeConstant: 0 };
  const analyser = new AnalyserNode(context, { fftSize: 2048, ...levels });
  context.createMediaStreamSource(stream).connect(analyser).connect(capture);
  const draw = scroller(canvas, analyser);
  capture.port.onmessage = ({ data }) => {
    draw();
    onBlock(data);
  };
  const [track] = stream.getAudioTracks();
  track.onended = () => onLost(new Error("The microphone was unplugged."));
  return {
    rate: context.sampleRate,
    close() {
      capture.port.onmessage = null;
      track.stop();
      context.close();
    },
  };
}

/** A function that moves the canvas left, and draws the spectrum at its right edge. */
function scroller(canvas, analyser) {
  const { width, height } = canvas;
  const pen = canvas.getContext("2d");
  const spectrum = new Uint8Array(analyser.frequencyBinCount);
  const column = pen.createImageData(1, height);
  const [low, high] = [LOW_HZ, HIGH_HZ].map((hertz) => Math.log1p(hertz / 700));
  const bins = Array.from({ length: height }, (_, row) => {
    const hertz = 700 * Math.expm1(high - ((high - low) * row) / height);
    return Math.round((hertz / analyser.context.sampleRate) * analyser.fftSize);
  });
  pen.clearRect(0, 0, width, height);
  return () => {
    analyser.getByteFrequencyData(spectrum);
    bins.forEach((bin, row) => column.data.set(colour(spectrum[bin] ?? 0), 4 * row));
    pen.drawImage(canvas, -COLUMNS_PER_BLOCK, 0);
    for (let x = width - COLUMNS_PER_BLOCK; x < width; x++) pen.putImageData(column, x, 0);
  };
}

function colour(level) {
  const place = (level / 256) * (MAGMA.length - 1);
  const [from, to] = MAGMA.slice(Math.floor(place));
  return [...from.map((value, i) => value + (to[i] - value) * (place % 1)), 255];
}

/** The samples of blocks from one place up to another, as a WAV file. */
export function wav(blocks, rate, from = 0, to = Infinity) {
  const samples = new Blob(blocks);
  const data = samples.slice(2 * Math.max(0, Math.round(from)), Math.min(2 * Math.round(to), samples.size));
  const [pcmMono, sixteenBits] = [0x00010001, 0x00100002];
  const format = new Uint32Array([16, pcmMono, rate, 2 * rate, sixteenBits]);
  const size = (bytes) => new Uint32Array([bytes]);
  const parts = ["RIFF", size(36 + data.size), "WAVEfmt ", format, "data", size(data.size), data];
  return new Blob(parts, { type: "audio/wav" });
}

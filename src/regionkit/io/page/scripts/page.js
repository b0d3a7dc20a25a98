// Starts the page.

async function decodePicture(source) {
  const picture = make("img", { src: source });
  await picture.decode();
  return createImageBitmap(picture);
}

// Follow the stage's size, and the screen's density, which changes as a window moves to another.
function followStage({ viewport }) {
  const stage = element("stage");
  const resize = () => {
    const { width, height } = stage.getBoundingClientRect();
    viewport.resize(width, height);
  };
  const followDensity = () => {
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", followDensity, { once: true });
    resize();
  };
  new ResizeObserver(resize).observe(stage);
  followDensity();
}

async function start() {
  const packed = JSON.parse(element("data").textContent);
  const [data, picture] = await Promise.all([unpack(packed), decodePicture(packed.picture)]);
  const explorer = new Explorer(data);
  keepWork(explorer);
  keepView(explorer);
  new Viewer(explorer, picture);
  new RegionTable(explorer);
  connectPointer(explorer);
  connectKeyboard(explorer);
  connectCut(explorer);
  connectLook(explorer);
  connectTools(explorer);
  connectCommand(explorer);
  connectLabelPanel(explorer);
  connectRegionPanel(explorer);
  explorer.announce("cut", "marks", "choice", "look");
  followStage(explorer);
  requestAnimationFrame(() => (document.body.dataset.ready = ""));
}

await start();

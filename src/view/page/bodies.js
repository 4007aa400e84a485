// Bodies as glowing points, in WebGL. Their colour follows their place in the list.

const vertexShader = `#version 300 es
in vec3 position;
uniform mat3 turn;
uniform vec2 stretch;
uniform float distance, size, count;
out vec3 colour;
void main() {
  vec3 seen = turn * position;
  float depth = distance - seen.z;
  gl_Position = vec4(2.4 * stretch * seen.xy, depth - 0.02 * distance, depth);
  gl_PointSize = size * clamp(distance / depth, 0.7, 2.0);
  float place = (float(gl_VertexID) + 0.5) / count;
  colour = mix(vec3(1.0, 0.56, 0.22), vec3(0.3, 0.56, 1.0), smoothstep(0.4, 0.6, place));
}`;

const fragmentShader = `#version 300 es
precision mediump float;
in vec3 colour;
uniform float brightness;
out vec4 light;
void main() {
  vec2 offset = 2.0 * gl_PointCoord - 1.0;
  float glow = max(1.0 - dot(offset, offset), 0.0);
  light = vec4(brightness * glow * glow * colour, 1.0);
}`;

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class BodiesView {
  count = 0;
  yaw = 0;
  tilt = 0.6;
  distance = 3.2; // in radii of the system

  constructor(canvas, send) {
    this.canvas = canvas;
    this.gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!this.gl) throw new Error("This browser has no WebGL 2, which draws the bodies.");
    this.compile();
    this.followMouse();
    for (const button of document.querySelectorAll("#bodies button")) {
      button.onclick = () => send(button.dataset.command);
      addEventListener("keydown", (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        if (!button.dataset.keys?.split(" ").includes(event.key === " " ? "Space" : event.key)) return;
        event.preventDefault();
        if (!event.repeat) button.click();
      });
    }
  }

  compile() {
    const gl = this.gl;
    this.program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, vertexShader], [gl.FRAGMENT_SHADER, fragmentShader]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.bindAttribLocation(this.program, 0, "position");
    gl.linkProgram(this.program);
    if (!gl.getProgramParameter(this.program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(this.program));
    gl.useProgram(this.program);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_COLOR); // light adds up, and nears white without clipping
    gl.clearColor(0.027, 0.031, 0.051, 1);
  }

  followMouse() {
    let last = null;
    this.canvas.style.cursor = "grab";
    this.canvas.onpointerdown = (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      last = event;
    };
    this.canvas.onpointermove = (event) => {
      if (!this.canvas.hasPointerCapture(event.pointerId)) return;
      this.yaw += 0.006 * (event.clientX - last.clientX);
      this.tilt = clamp(this.tilt - 0.006 * (event.clientY - last.clientY), 0, Math.PI);
      last = event;
      this.draw();
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      this.distance = clamp(this.distance * Math.exp(0.0015 * event.deltaY), 1e-3, 1e4);
      this.draw();
    };
  }

  show(frame) {
    this.count = frame.array.byteLength / 12;
    this.gl.bufferData(this.gl.ARRAY_BUFFER, frame.array, this.gl.STREAM_DRAW);
    this.draw();
  }

  /** Paints once before the next refresh of the screen, however often it is called. */
  draw() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      this.paint();
    });
  }

  paint() {
    const { gl, canvas, count } = this;
    const uniform = (name) => gl.getUniformLocation(this.program, name);
    const [c, s, ct, st] = [Math.cos(this.yaw), Math.sin(this.yaw), Math.cos(this.tilt), Math.sin(this.tilt)];
    const shorter = Math.min(canvas.width, canvas.height);
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.uniformMatrix3fv(uniform("turn"), false, [c, ct * s, -st * s, -s, ct * c, -st * c, 0, st, ct]);
    gl.uniform2f(uniform("stretch"), shorter / canvas.width, shorter / canvas.height);
    gl.uniform1f(uniform("distance"), this.distance);
    gl.uniform1f(uniform("count"), count);
    gl.uniform1f(uniform("size"), devicePixelRatio * clamp(26 * count ** -0.2, 2.5, 16));
    gl.uniform1f(uniform("brightness"), clamp(130 / Math.sqrt(count), 0.25, 1));
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.drawArrays(gl.POINTS, 0, count);
  }
}

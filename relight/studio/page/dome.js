// The sphere of light directions, flattened around the camera's axis: the centre is frontal,
// distance from it grows with the angle off that axis, and the rim of the unit disc is 135 degrees.

const REACH = (135 * Math.PI) / 180;
const SPREAD = 0.7; // Below 1, it keeps a nearly frontal light from hiding the face.
const radians = (angle) => (angle * Math.PI) / 180;
const degrees = (angle) => Math.round((angle * 180) / Math.PI);

export const HORIZON = (Math.PI / 2 / REACH) ** SPREAD;

export function toDisc({ azimuth, elevation }) {
  const level = Math.cos(radians(elevation));
  const right = level * Math.sin(radians(azimuth));
  const up = Math.sin(radians(elevation));
  const offAxis = Math.acos(level * Math.cos(radians(azimuth)));
  const scale = Math.min(offAxis / REACH, 1) ** SPREAD / (Math.hypot(right, up) || 1);
  return { x: right * scale, y: -up * scale, behind: offAxis > Math.PI / 2 };
}

export function fromDisc(x, y) {
  const radius = Math.hypot(x, y);
  const offAxis = Math.min(radius, 1) ** (1 / SPREAD) * REACH;
  const scale = Math.sin(offAxis) / (radius || 1);
  return {
    azimuth: degrees(Math.atan2(x * scale, Math.cos(offAxis))),
    elevation: degrees(Math.asin(-y * scale)),
  };
}

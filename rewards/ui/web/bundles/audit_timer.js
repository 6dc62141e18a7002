// Generated from rewards/ui/web/entries by: make bundles

// rewards/ui/web/entries/audit_timer.js
function auditTimer({ parentElement: root, data, setTriggerValue }) {
  clearTimeout(root.timer);
  root.timer = setTimeout(() => setTriggerValue("tick", data.at), data.wait);
  return () => clearTimeout(root.timer);
}
export {
  auditTimer as default
};

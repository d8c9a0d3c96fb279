// The script of every component: hands the server's data to the `render` of a module beside this one.

const newest = new WeakMap(); // by element

export default async function mount(component) {
  const { address, modules, server, serial, data } = JSON.parse(new TextDecoder().decode(component.data));
  const [module] = await Promise.all(modules.map((name) => import(new URL(`${address}/${name}.js`, location.href))));
  // Imports end in any order, Streamlit's of this script too, so old data may arrive after new.
  const known = newest.get(component.parentElement);
  if (known?.server === server && known.serial > serial) return;
  newest.set(component.parentElement, { server, serial });
  return module.render(component, data);
}
